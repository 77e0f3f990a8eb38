"""What reaches beyond the window: alerts, the clipboard, and the agents' terminals."""
