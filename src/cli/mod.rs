//! Arguments and all printing, a file for each command.
