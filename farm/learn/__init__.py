"""Learning a task by listening to a browser that somebody drives by hand."""
