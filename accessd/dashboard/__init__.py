"""The web application. Like the commands, it knows only the database and the door's sockets."""
