"""One small function for each kind of event. Each gives the changes that it makes, or raises `Refused`."""
