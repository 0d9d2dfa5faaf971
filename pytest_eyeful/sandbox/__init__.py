"""One protocol, and a module for each back end. Empty, since the supervisor imports it."""
