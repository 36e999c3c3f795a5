/* A chain is a run of a graph's nodes that work through their tensors together, a row at a time.
 * Each keeps only the rows that its window covers, and no row is computed twice. */
#ifndef AOT_PASSES_ROW_CHAINS_H
#define AOT_PASSES_ROW_CHAINS_H

#include "aot/ir/program.h"

/* The places of its first and last nodes in the graph. Known ones between them take no part. */
typedef struct Chain {
    int first, last;
} Chain;

typedef LIST(Chain) Chains;

/* When a node makes its rows. */
typedef struct RowPlan {
    Beat beat;          /* its count is 0 if the node cannot join the chain */
    int64_t kept_bytes; /* of the rows that wait for it */
} RowPlan;

/* `beats` has, by value id, those of the chain's earlier nodes, and zeros elsewhere. */
RowPlan plan_rows(const Node *node, const Beat *beats);

/* The chains are in order, and apart. */
void build_chains(Graph *g, const Chains *chains);

/* Whether a node computes on data that is known only at run time. */
bool is_layer(const Node *node);
int64_t row_bytes(const Value *value);

#endif
