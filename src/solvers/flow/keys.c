/* The flow solver's keys. */
#include "solvers/flow/flow.h"

const Key flow_settings_keys[] = {
    KEY(FlowSettings, cell, number, "the grid's cell size", .unit = "m", .required = true, POSITIVE),
    KEY(FlowSettings, advection, choice, "limited MacCormack, of second order, or plain interpolation, of first",
        CHOICES("high_order", "semi_lagrangian"), .fallback = "high_order"),
    KEY(FlowSettings, pressure, choice, "conjugate gradients with multigrid, or a fixed number of Jacobi sweeps",
        CHOICES("multigrid", "jacobi"), .fallback = "multigrid"),
    KEY(FlowSettings, sweeps, integer, "of Jacobi in each step; by default 40", .range = "[1, 1000000]"),
    KEY(FlowSettings, tolerance, number, "the share of the divergence that multigrid may leave; by default 1e-6",
        .range = "(0, 1)"),
    KEY(FlowSettings, cfl, number, "the cells that the fluid crosses in an automatic step", .fallback = "1", POSITIVE),
    KEY(FlowSettings, decay, number, "the rate at which smoke fades", .unit = "1/s", .fallback = "0", NOT_NEGATIVE),
    KEY(FlowSettings, vorticity, number, "the strength of vorticity confinement, which revives small eddies",
        .fallback = "0", NOT_NEGATIVE),
    {0}};

bool flow_finish_settings(Reader *reader, Node *node, void *value) {
  FlowSettings *settings = value;
  if (settings->pressure == PRESSURE_JACOBI) {
    if (!settings->sweeps) settings->sweeps = 40, spell_out(reader, node, "sweeps", "40");
    return refuse_key(reader, node, "tolerance", "on a fixed number of Jacobi sweeps");
  }
  if (isnan(settings->tolerance)) settings->tolerance = 1e-6, spell_out(reader, node, "tolerance", "1e-6");
  return refuse_key(reader, node, "sweeps", "unless pressure is jacobi");
}

const Key flow_body_keys[] = {
    KEY(FlowBody, smoke, formula, "its smoke at the start; by default none"),
    KEY(FlowBody, temperature, formula, "its temperature at the start; by default the reference", .unit = "K"),
    {0}};
