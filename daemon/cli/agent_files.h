/* The files that `profd init` writes. agent_files.cmake builds them into the program. */
#ifndef DAEMON_CLI_AGENT_FILES_H
#define DAEMON_CLI_AGENT_FILES_H

struct agent_file {
    const char *path; /* in the user's folder */
    const char *text;
};

/* Ends with a NULL path. */
extern const struct agent_file agent_files[];

#endif
