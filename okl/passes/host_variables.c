/* The parameters and host-side locals that a nest writes. */
#include "okl/passes/host.h"

#include "okl/passes/flow.h"

static bool check_stays_inside(okl_unit *unit, const okl_region_use *use) {
  const okl_flow_variable *variable = use->variable;
  const okl_node *update = variable->update ? variable->update : variable->atomic_write;
  const char *name = variable->symbol->name->text;
  if (update) {
    okl_error(unit, update->location,
              "'%s' is declared outside the @outer loop, so its blocks cannot update it; declare a variable "
              "inside the loop, or accumulate in memory with @reduce or @atomic",
              name);
  } else if (variable->passes || variable->is_pinned) {
    okl_error(
        unit, use->writes.items[0].node->location,
        "'%s' is declared outside the @outer loop, and a value written here cannot leave it; store it in "
        "memory instead",
        name);
    if (variable->outside_read) okl_note(unit, variable->outside_read->location, "'%s' is read here", name);
  }
  return !update && !variable->passes && !variable->is_pinned;
}

void okl_copy_host_variables(okl_unit *unit, okl_effects *effects, okl_lowered_kernel *kernel) {
  okl_node *body = kernel->function->definition;
  okl_flow flow = okl_trace_flow(unit, effects, body, OKL_NODE_OUTER);
  okl_map refused = {0};
  okl_each (region, &flow.regions) {
    okl_each (use, &(*region)->uses) {
      if (!(*use)->writes.count || okl_map_get(&refused, (*use)->variable)) continue;
      if (check_stays_inside(unit, *use)) okl_plan_copy(unit, *use);
      else okl_map_put(&unit->arena, &refused, (*use)->variable, *use);
    }
    okl_copy_variables(unit, *region, &(okl_map){0});
  }
}
