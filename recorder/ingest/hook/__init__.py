"""The hook's script, and installing it in each agent."""
