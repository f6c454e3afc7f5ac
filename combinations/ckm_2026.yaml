title: The unitarity triangle, with the whole likelihood of the world's gamma measurements
label: CKM fit 2026
status: unofficial
notes: sin(2 beta) takes the place of the average of beta in world_2026. phi_s stays a free parameter. Nobody has published this combination.
include: [ckm_indirect_2026, world_2026]
exclude: [averages/hflav_beta_2024]
# All of world_2026 makes up direct gamma.
tags:
  '*': {route: indirect}
  babar/*: {route: direct, constraint: gamma}
  belle/*: {route: direct, constraint: gamma}
  besiii/*: {route: direct, constraint: gamma}
  cdf/*: {route: direct, constraint: gamma}
  cleo/*: {route: direct, constraint: gamma}
  lhcb/*: {route: direct, constraint: gamma}
published:
  rhobar:
    value: 0.1616 +0.0091 -0.0091
    notes: >
      Nobody has published this fit. The values are those of an independent program, with asymmetric errors averaged.
      It took the profile of gamma from world_2026, so it checks only the joining.
  etabar: 0.3517 +0.0071 -0.0070
  A_CKM: 0.8346 +0.0114 -0.0112
  lambda_CKM: 0.22527 +0.00071 -0.00072
  J_CKM: (3.197 +0.075 -0.073)e-5
  gamma: 65.32 +1.39 -1.40
  sin2beta: 0.7134 +0.0102 -0.0102
