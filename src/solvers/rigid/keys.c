/* The keys of rigid bodies, and what a scene may not ask of them. */
#include "solvers/rigid/rigid.h"

#include "meshed/checks.h"

const Key rigid_settings_keys[] = {KEY(RigidSettings, iterations, integer,
                                       "the most sweeps over contacts and joints in each half of a step",
                                       .fallback = "100", .range = "[1, 1e6]"),
                                   {0}};

static bool read_lock(Reader *reader, Node *node, const Key *key, void *to) {
  if (!expect_kind(reader, node, NODE_LIST, "a list such as [y, rx, rz]")) return false;
  EACH_CHILD(child, node) {
    int axis;
    if (!read_choice(reader, child, key->choices, &axis)) return false;
    *(unsigned *)to |= 1U << axis;
  }
  return true;
}

static bool read_inertia(Reader *reader, Node *node, const Key *key, void *to) {
  (void)key;
  if (!expect_kind(reader, node, NODE_LIST, "a list such as [1, 2, 2.5]")) return false;
  if (node->count != 3 && node->count != 6)
    return FAIL_AT(reader->error, node->place, "%s has %zu values; write xx, yy, zz, and optionally xy, yz, xz",
                   node_path(node).text, node->count);
  double v[6] = {0}, *value = v;
  EACH_CHILD(child, node)
    if (!read_number(reader, child, NULL, value++)) return false;
  const Mat3 inertia = *(Mat3 *)to = (Mat3){{vec3(v[0], v[3], v[5]), vec3(v[3], v[1], v[4]), vec3(v[5], v[4], v[2])}};
  const Mat3 minors = mat3_cofactor(&inertia);
  if (v[0] > 0 && minors.row[2].z > 0 && dot(inertia.row[0], minors.row[0]) > 0) return true;
  return FAIL_AT(reader->error, node->place, "%s is not positive about every axis; correct it", node_path(node).text);
}

static const KeyType key_lock = {"list of ", read_lock}, key_inertia = {"3 or 6 numbers", read_inertia};

const Key rigid_body_keys[] = {
    KEY(RigidKeys, mass, number, "of each copy, whatever the density", .unit = "kg", POSITIVE),
    KEY(RigidKeys, center_of_mass, vector, "at rest; by default that of its shape", .unit = "m"),
    KEY(RigidKeys, inertia, inertia,
        "its tensor about the centre of mass, at rest: xx, yy, zz, and optionally xy, yz, xz; by default that of its "
        "shape and mass",
        .unit = "kg·m²"),
    KEY(RigidKeys, lock, lock, "the axes along and about which it cannot move",
        CHOICES("x", "y", "z", "rx", "ry", "rz")),
    KEY(RigidKeys, copies, section, "repeats it on a grid", .keys = copies_keys, .finish = finish_copies),
    {0}};

bool rigid_finish_body(Reader *reader, Node *node, Body *body) {
  const RigidKeys *keys = body->own;
  const char *name = body->is.name;
  body->copies = keys->copies;
  if (!body->shape || !shape_has_inside(body->shape) || !bounds_is_finite(body->shape->bounds))
    return FAIL_AT(reader->error, body->shape ? body->shape->place : node->key_place,
                   "the rigid body %s needs a finite shape with an inside, such as a box or a mesh", name);
  bool dense = !isnan(body->material->density);
  EACH(region, body->regions) dense &= !isnan(region->material->density);
  if (!dense && (isnan(keys->mass) || body->regions.count))
    return FAIL_AT(reader->error, place_of(node, "material"), "%s has no density; add one to its material%s", name,
                   body->regions.count ? "" : ", or give the body a mass");
  EACH(region, body->regions)
    EACH_CHILD(key, region->material->node)
      if (key->kind == NODE_SCALAR && !text_same_word(key->key, "density")) {
        const Node *own = node_find(body->material->node, key->key);
        if ((!own || !text_same_word(own->text, key->text)) &&
            !refuse_key(reader, region->material->node, key->key, "in a region of a rigid body"))
          return false;
      }
  return true;
}

static bool check_joint(const Joint *joint, Error *error) {
  for (int side = 0; joint->bodies[1] && side < 2; side++)
    if (copies_count(&joint->bodies[side]->copies) > 1)
      return FAIL_AT(error, joint->names->place,
                     "%s has copies, which can be joined only to walls; name each as a body of its own",
                     joint->bodies[side]->is.name);
  return true;
}

static bool is_rigid(const Body *body) { return body->solver == &rigid_solver.schema; }

bool rigid_check_scene(const Scene *scene, Error *error) {
  EACH(joint, scene->joints)
    if (!check_joint(joint, error)) return false;
  return meshed_check_scene(scene, is_rigid, false, error);
}
