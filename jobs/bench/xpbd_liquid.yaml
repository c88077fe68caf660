# A dam break of 192,000 particles, 20 steps of 5 substeps.
domain: {min: [0, 0, 0], max: [4, 1.5, 3]}
time: {end: 0.02, step: 0.001}
solvers:
  xpbd: {spacing: 0.025, substeps: 5}
bodies:
  water:
    solver: xpbd
    shape: {box: {min: [0, 0, 0], max: [1, 1.5, 2]}}
    material: {model: liquid, density: 1000}
output: {frames: false, history_every: 0.02}
checkpoint: false
