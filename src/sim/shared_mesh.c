/* One rank runs Gmsh for all. */
#include "io/readers.h"
#include "sim/simulation.h"

#define BROADCAST(comm, list) \
  (comm_broadcast(comm, &(list).count, sizeof(list).count), LIST_RESERVE(list, (list).count), \
   comm_broadcast(comm, (list).items, (list).count * sizeof *(list).items))

/* A rank that failed before it came here is waiting to agree, which the first agreement serves. */
bool shared_mesh_fill(void *context, const Shape *shape, double size, int order, VolumeMesh *mesh, Error *error) {
  Simulation *simulation = context;
  Comm *comm = &simulation->comm;
  if (!comm_agree(comm, error)) return simulation->failure_agreed = true, false;
  if (comm->rank == 0) mesh_with_gmsh(shape, size, order, mesh, error);
  if (!comm_agree(comm, error)) return false;
  comm_broadcast(comm, &mesh->nodes, sizeof mesh->nodes);
  BROADCAST(comm, mesh->positions);
  BROADCAST(comm, mesh->elements);
  return true;
}
