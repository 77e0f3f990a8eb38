"""Events become steps, states, test counts and costs."""
