title: The unitarity triangle with alpha and gamma as world averages, to compare with the PDG's review
label: CKM fit 2026, averages
reference: Review of Particle Physics 2026, CKM quark-mixing matrix
status: approximation
notes: >
  The published values are the review's Bayesian fit, read in a public transcription. Its hadronic inputs were not seen. Its
  frequentist fit has rho-bar = 0.1576 +0.0092 -0.0091, eta-bar = 0.3556 +0.0071 -0.0069, A = 0.826 +0.017 -0.015 and J = (3.16 +0.13 -0.11)e-5.
measurements:
  - averages/pdg_ckm_moduli_2026
  - averages/pdg_vcb_2026
  - averages/hflav_alpha_2026
  - averages/hflav_sin2beta_2026
  - averages/pdg_cos2beta_2026
  - averages/hflav_gamma_2026
  - averages/hflav_b_mixing_2026
  - averages/pdg_epsilon_k_2026
  - averages/pdg_top_mass_2026
  - lattice/flag_mixing_2024
  - theory/box_corrections_2020
# lambda is in every band.
external: ['averages/pdg_ckm_moduli_2026:V_us']
published:
  lambda_CKM: {value: 0.22519 ± 0.00068, notes: "These are the review's Bayesian fit, whose hadronic inputs were not seen, and J of its frequentist one."}
  A_CKM: 0.820 ± 0.011
  rhobar: 0.1561 ± 0.0088
  etabar: 0.3587 ± 0.0069
  J_CKM: (3.16 +0.13 -0.11)e-5
