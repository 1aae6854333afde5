"""The command line. Commands are thin, and import what they need when they run, which keeps start-up short."""
