title: Top-quark mass, dilepton
experiment: ATLAS
reference: arXiv:1403.4427
tags: {channel: dilepton}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 173.09
    errors: {stat: 0.64, stdJES: 0.89, flavJES: 0.02, bJES: 0.71, MC: 0.64, Rad: 0.37, CR: 0.29, PDF: 0.12,
             DetMod: 0.22, btag: 0.46, LepPt: 0.12, BGMC: 0.14, Meth: 0.07, MHI: 0.01}
    theory: m_top
