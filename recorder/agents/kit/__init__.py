"""The parts that an agent is declared with. None of them knows any one agent."""
