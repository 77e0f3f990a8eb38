<!-- A Windows task. `stepreel service install` writes it with the right user and command. -->
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>stepreel: follow coding agents, notify, and retry queued shares</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>USER</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Person">
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure>
      <Interval>PT1M</Interval>
      <Count>10</Count>
    </RestartOnFailure>
  </Settings>
  <Actions Context="Person">
    <Exec>
      <Command>stepreel.exe</Command>
      <Arguments>watch</Arguments>
    </Exec>
  </Actions>
</Task>
