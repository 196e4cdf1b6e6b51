# The libraries that read and write files.
