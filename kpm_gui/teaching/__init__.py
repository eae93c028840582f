"""For the lecture hall: lessons, the presenter's view, and Play."""
