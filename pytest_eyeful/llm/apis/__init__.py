"""What differs between the providers' APIs, with a file for each."""
