title: B0 -> D(*)-+ pi+- and D-+ rho+-, time-dependent, fully reconstructed
experiment: BaBar
reference: arXiv:hep-ex/0602049
journal: PR D73 111101
doi: 10.1103/PhysRevD.73.111101
inspire: 711380
year: 2006
tags: {method: time-dependent, parent: B0, B_decay: Dpi_B0}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar and the 2026 listings of the Particle Data
  Group; not checked against the paper. No correlations are given. One exception: the listings print 0.07 for the
  systematic error of a_Dpi, which is out of line with the other five.
audit:
  - verdict: doubted
    source: PDG 2026
    by: model
    observables: [a_Dpi]
    notes: It prints 0.07 for the systematic error.
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b0_to_dpi]
needs: [gamma, beta]
observables:
  a_Dpi:
    value: -0.01
    errors: {stat: 0.023, syst: 0.007}
    theory: a_mixing(B0_Dpi)
    latex: 'a^{D\pi}'
  c_Dpi:
    value: -0.033
    errors: {stat: 0.042, syst: 0.012}
    theory: c_mixing(B0_Dpi)
    latex: 'c^{D\pi}'
    pdg: S042LD6
  a_Dstpi:
    value: -0.04
    errors: {stat: 0.023, syst: 0.01}
    theory: a_mixing(B0_Dstpi)
    latex: 'a^{D^*\pi}'
    pdg: S042LD3
  c_Dstpi:
    value: 0.049
    errors: {stat: 0.042, syst: 0.015}
    theory: c_mixing(B0_Dstpi)
    latex: 'c^{D^*\pi}'
    pdg: S042LD4
  a_Drho:
    value: -0.024
    errors: {stat: 0.031, syst: 0.009}
    theory: a_mixing(B0_Drho)
    latex: 'a^{D\rho}'
    pdg: S042DR+
  c_Drho:
    value: -0.098
    errors: {stat: 0.055, syst: 0.018}
    theory: c_mixing(B0_Drho)
    latex: 'c^{D\rho}'
    pdg: S042DR-
