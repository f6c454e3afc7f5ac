title: B0 -> D*-+ pi+-, time-dependent, partially reconstructed
experiment: BaBar
reference: arXiv:hep-ex/0504035
journal: PR D71 112003
doi: 10.1103/PhysRevD.71.112003
inspire: 680847
year: 2005
tags: {method: time-dependent, parent: B0, B_decay: Dpi_B0}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar and the 2026 listings of the Particle Data
  Group; not checked against the paper. No correlations are given.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b0_to_dpi]
needs: [gamma, beta]
observables:
  a_Dstpi:
    value: -0.034
    errors: {stat: 0.014, syst: 0.009}
    theory: a_mixing(B0_Dstpi)
    latex: 'a^{D^*\pi}'
    pdg: S042LD3
  c_Dstpi:
    value: -0.019
    errors: {stat: 0.022, syst: 0.013}
    theory: c_mixing(B0_Dstpi)
    latex: 'c^{D^*\pi}'
    pdg: S042LD4
