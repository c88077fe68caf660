/* What the solvers of meshes and rigid bodies refuse alike. Nothing here is collective. */
#pragma once

#include "scene/scene.h"

/* For the bodies that `is_mesh` picks: emitters, and the probes that they cannot serve. If the scene has no others,
 * also sinks and inflows. `fills_space` allows probes of a field at a place. */
bool meshed_check_scene(const Scene *scene, bool (*is_mesh)(const Body *body), bool fills_space, Error *error);
/* A vertex that rests more than `slack` outside the domain. */
bool meshed_check_vertex(const Scene *scene, const Body *body, Vec3 rest, double slack, Error *error);
