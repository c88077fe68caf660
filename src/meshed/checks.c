#include "meshed/checks.h"

bool meshed_check_scene(const Scene *scene, bool (*is_mesh)(const Body *body), bool fills_space, Error *error) {
  EACH(emitter, scene->emitters)
    if (is_mesh(emitter->body))
      return FAIL_AT(error, emitter->is.node->key_place,
                     "%s is not made of particles, and cannot be emitted; remove %s", emitter->body->is.name,
                     emitter->is.name);
  EACH(probe, scene->probes)
    if (is_mesh(probe->body) && probe->kind != PROBE_FOLLOW && (!fills_space || probe->kind == PROBE_HEIGHT))
      return FAIL_AT(error, probe->is.node->key_place,
                     "%s holds nothing for %s to read; use follow, or a column such as %s.max.z", probe->body->is.name,
                     probe->is.name, probe->body->is.name);
  EACH(body, scene->bodies)
    if (!is_mesh(body)) return true;
  if (scene->sinks.count)
    return FAIL_AT(error, scene->sinks.items->is.node->key_place,
                   "a sink takes particles, and the scene has none; remove %s", scene->sinks.items->is.name);
  for (int face = 0; face < FACES; face++) {
    const Formula *normal = &scene->domain.faces[face].velocity.at[face / 2];
    if (normal->uses || normal->constant != 0)
      return FAIL_AT(error, scene->domain.faces[face].node->place,
                     "nothing here flows through %s; make its normal velocity 0, and push with an obstacle or a wind",
                     face_names[face]);
  }
  return true;
}

bool meshed_check_vertex(const Scene *scene, const Body *body, Vec3 rest, double slack, Error *error) {
  return bounds_distance_squared(bounds_grow(scene->domain.bounds, slack), rest) == 0 ||
         FAIL_AT(error, body->shape->place,
                 "%s has a vertex outside the domain, at (%g, %g, %g); move or scale it, or widen the domain",
                 body->is.name, rest.x, rest.y, rest.z);
}
