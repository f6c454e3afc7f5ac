title: B0 -> D*-+ pi+-, time-dependent, partially reconstructed
experiment: Belle
reference: arXiv:1102.0888
journal: PR D84 021101
doi: 10.1103/PhysRevD.84.021101
inspire: 886818
year: 2011
tags: {method: time-dependent, parent: B0, B_decay: Dpi_B0}
checked: no
notes: >
  Read from the 2026 listings of the Particle Data Group; not checked against the paper. Both statistical errors are
  0.011 in the public repository silvest/GammaDDbar, which otherwise agrees. No correlations are given.
audit:
  - {verdict: same-source, source: PDG 2026, by: model}
uses: [b0_to_dpi]
needs: [gamma, beta]
observables:
  a_Dstpi:
    value: -0.046
    errors: {stat: 0.013, syst: 0.015}
    theory: a_mixing(B0_Dstpi)
    latex: 'a^{D^*\pi}'
    pdg: S042LD3
  c_Dstpi:
    value: -0.015
    errors: {stat: 0.013, syst: 0.015}
    theory: c_mixing(B0_Dstpi)
    latex: 'c^{D^*\pi}'
    pdg: S042LD4
