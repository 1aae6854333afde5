"""The work that the user has done with a host: read from transcripts, kept as counts and names, and analysed."""
