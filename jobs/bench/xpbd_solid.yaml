# A block of jelly with 41³ vertices sags from one face, 10 steps of 5 substeps.
domain: {min: [-2, -2, -2], max: [2, 2, 2]}
time: {end: 0.01, step: 0.001}
solvers:
  xpbd: {substeps: 5}
bodies:
  jelly:
    solver: xpbd
    shape: {box: {min: [0, 0, 0], max: [1, 1, 1]}}
    cells: [40, 40, 40]
    material: {model: elastic, density: 1000, young: 1e5, poisson: 0.3}
    self_collision: false
    pins:
      root: {inside: {box: {min: [-0.1, -1, -1], max: [1e-6, 2, 2]}}}
output: {frames: false, history_every: 0.01}
checkpoint: false
