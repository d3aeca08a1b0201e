/* Builds the mesh of the Poisson example. This is ordinary host code. */
#include "hex_mesh.h"

#include "example.h"

#include <math.h>

typedef struct quadrature {
  double point[EDGE_NODES], weight[EDGE_NODES];
} quadrature;

static double legendre(int degree, double x) {
  double before = 0, value = 1;
  for (int n = 1; n <= degree; ++n) {
    double next = ((2 * n - 1) * x * value - (n - 1) * before) / n;
    before = value;
    value = next;
  }
  return value;
}

/* Finds the points on [-1, 1] by Newton's method, from Chebyshev's. */
static quadrature lobatto_rule(void) {
  quadrature rule;
  for (int i = 0; i < EDGE_NODES; ++i) {
    double x = -cos(PI * i / DEGREE);
    for (int step = 0; step < 20; ++step)
      x -= (x - legendre(DEGREE - 1, x) / legendre(DEGREE, x)) / EDGE_NODES;
    rule.point[i] = x;
    rule.weight[i] = 2 / (DEGREE * EDGE_NODES * pow(legendre(DEGREE, x), 2));
  }
  return rule;
}

static void set_derivative(hex_mesh *mesh, const double *point) {
  for (int i = 0; i < EDGE_NODES; ++i)
    for (int m = 0; m < EDGE_NODES; ++m) {
      if (m == i) continue;
      double slope = legendre(DEGREE, point[i]) / legendre(DEGREE, point[m]) / (point[i] - point[m]);
      mesh->derivative[i][m] = slope;
      mesh->derivative[i][i] -= slope; /* A constant has no slope. */
    }
}

static const int node_stride[3] = {1, EDGE_NODES, EDGE_NODES *EDGE_NODES};

/* A node's index within its element, along one axis. */
static int node_index(int node, int axis) { return node / node_stride[axis] % EDGE_NODES; }

/* Places and numbers a node, on a regular grid that is then bent everywhere but at the cube's faces. */
static void place_node(hex_mesh *mesh, int node, int side, const quadrature *rule) {
  int element = node / ELEMENT_NODES, last = side * DEGREE, unknown = 0;
  int cell[3] = {element % side, element / side % side, element / side / side};
  double *x = mesh->position[node], bend = 0.08;
  bool inside = true;
  for (int axis = 2; axis >= 0; --axis) {
    int i = node_index(node, axis), line = cell[axis] * DEGREE + i;
    x[axis] = (cell[axis] + (rule->point[i] + 1) / 2) / side;
    bend *= sin(PI * x[axis]);
    inside = inside && line > 0 && line < last;
    unknown = unknown * (last - 1) + line - 1;
  }
  for (int axis = 0; axis < 3; ++axis) x[axis] += bend;
  mesh->unknown[node] = inside ? unknown : -1;
}

static double dot3(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void set_geometry(hex_mesh *mesh, int node, const quadrature *rule) {
  double tangent[3][3] = {{0}}, normal[3][3], weight = 1;
  for (int axis = 0; axis < 3; ++axis) {
    int i = node_index(node, axis);
    weight *= rule->weight[i];
    for (int m = 0; m < EDGE_NODES; ++m)
      for (int c = 0; c < 3; ++c)
        tangent[axis][c] += mesh->derivative[i][m] * mesh->position[node + (m - i) * node_stride[axis]][c];
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double *a = tangent[(axis + 1) % 3], *b = tangent[(axis + 2) % 3];
    for (int c = 0; c < 3; ++c)
      normal[axis][c] = a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
  }
  double jacobian = dot3(tangent[0], normal[0]);
  mesh->mass[node] = weight * jacobian;

  int at = node / ELEMENT_NODES * 6 * ELEMENT_NODES + node % ELEMENT_NODES;
  for (int a = 0; a < 3; ++a)
    for (int b = a; b < 3; ++b, at += ELEMENT_NODES)
      mesh->metric[at] = weight * dot3(normal[a], normal[b]) / jacobian;
}

/* Sorts the nodes by unknown, by counting. */
static void list_copies(hex_mesh *mesh) {
  for (int node = 0; node < mesh->nodes; ++node)
    if (mesh->unknown[node] >= 0) ++mesh->start[mesh->unknown[node]];
  for (int u = 0; u < mesh->unknowns; ++u) mesh->start[u + 1] += mesh->start[u];
  for (int node = mesh->nodes - 1; node >= 0; --node)
    if (mesh->unknown[node] >= 0) mesh->node[--mesh->start[mesh->unknown[node]]] = node;
}

hex_mesh hex_mesh_new(int side) {
  int line = side * DEGREE - 1;
  hex_mesh mesh = {.elements = side * side * side, .unknowns = line * line * line};
  mesh.nodes = mesh.elements * ELEMENT_NODES;
  mesh.position = zeros(mesh.nodes, sizeof *mesh.position);
  mesh.mass = zeros(mesh.nodes, sizeof *mesh.mass);
  mesh.metric = zeros(mesh.nodes, 6 * sizeof *mesh.metric);
  mesh.unknown = zeros(mesh.nodes, sizeof *mesh.unknown);
  mesh.start = zeros(mesh.unknowns + 1, sizeof *mesh.start);
  mesh.node = zeros(mesh.nodes, sizeof *mesh.node);

  quadrature rule = lobatto_rule();
  set_derivative(&mesh, rule.point);
  for (int node = 0; node < mesh.nodes; ++node) place_node(&mesh, node, side, &rule);
  for (int node = 0; node < mesh.nodes; ++node) set_geometry(&mesh, node, &rule);
  list_copies(&mesh);
  return mesh;
}

void hex_mesh_free(hex_mesh *mesh) {
  free(mesh->position);
  free(mesh->mass);
  free(mesh->metric);
  free(mesh->unknown);
  free(mesh->start);
  free(mesh->node);
}
