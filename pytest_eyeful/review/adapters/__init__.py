"""Commands that know the interface of one program."""
