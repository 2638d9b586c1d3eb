"""The command line, and a folder for each job that it adds to the generator."""
