"""Works out what a reviewer should know of some work, from the clues in its steps."""
