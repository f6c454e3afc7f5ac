title: The unitarity triangle without the direct measurements of gamma
label: 'CKM fit without $\gamma$'
status: unofficial
notes: All errors, including those of theory, are Gaussian. alpha is among the inputs, although with beta it is a tree-level measure of gamma.
include: [alpha_2026]
measurements:
  - averages/pdg_ckm_moduli_2026
  - averages/pdg_vcb_2026
  - averages/hflav_sin2beta_2026
  - averages/pdg_cos2beta_2026
  - averages/hflav_b_mixing_2026
  - averages/pdg_epsilon_k_2026
  - averages/pdg_top_mass_2026
  - lattice/flag_mixing_2024
  - theory/box_corrections_2020
# lambda is in every band.
external: ['averages/pdg_ckm_moduli_2026:V_us']
published:
  rhobar:
    value: 0.1662 +0.0106 -0.0107
    notes: Nobody has published this fit. The values are those of an independent program, with asymmetric errors averaged.
  etabar: 0.3497 +0.0075 -0.0074
  A_CKM: 0.8354 +0.0115 -0.0112
  lambda_CKM: 0.22535 +0.00072 -0.00073
  J_CKM: (3.192 +0.075 -0.073)e-5
  gamma: 64.58 +1.66 -1.64
  sin2beta: 0.7133 +0.0102 -0.0102
