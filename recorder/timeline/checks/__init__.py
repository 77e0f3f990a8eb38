"""Works out which checks a session ran, and how each stands."""
