/* What driver.c needs to know of a model. program.py writes these functions for each one. */
#ifndef GLUE_H
#define GLUE_H

/* Buffer 0 is the workspace; the others are the ports, in the manifest's order. */
int glue_run(void *const *buffers);

/* Whether the header agrees with the manifest on the workspace's size and the ports' offsets. */
int glue_matches_manifest(void *workspace);

#endif
