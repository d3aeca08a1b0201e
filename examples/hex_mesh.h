/* A curved mesh of the unit cube, in hexahedral spectral elements with Gauss-Lobatto-Legendre nodes. */
#ifndef HEX_MESH_H
#define HEX_MESH_H

enum { DEGREE = 7, EDGE_NODES = DEGREE + 1, ELEMENT_NODES = EDGE_NODES * EDGE_NODES * EDGE_NODES };

/* Nodes are stored element by element, so neighbours each have a copy of those they share. An unknown is
 * one point inside the cube, with all its copies. */
typedef struct hex_mesh {
  int elements, nodes, unknowns;
  /* derivative[i][m] is the slope at node i of the polynomial that is 1 at node m. */
  double derivative[EDGE_NODES][EDGE_NODES];
  double (*position)[3]; /* Of each node. */
  double *mass;          /* Of each node: its quadrature weight times the Jacobian. */
  double *metric;        /* [element][rr, rs, rt, ss, st, tt][node], times the mass. */
  int *unknown;          /* Of each node, or -1 on the boundary. */
  int *start, *node;     /* The copies of unknown u are node[start[u]] up to node[start[u + 1] - 1]. */
} hex_mesh;

/* Makes a mesh with `side` elements along each axis. */
hex_mesh hex_mesh_new(int side);
void hex_mesh_free(hex_mesh *mesh);

#endif
