title: Top-quark mass, lepton + jets
experiment: D0
reference: arXiv:1403.4427
tags: {channel: lepton_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 174.94
    errors: {stat: 0.83, iJES: 0.47, stdJES: 0.63, flavJES: 0.26, bJES: 0.07, MC: 0.63, Rad: 0.26, CR: 0.28,
             PDF: 0.21, DetMod: 0.36, btag: 0.10, LepPt: 0.18, BGMC: 0.18, BGData: 0.21, Meth: 0.16, MHI: 0.05}
    theory: m_top
