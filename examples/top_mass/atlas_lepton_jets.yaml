title: Top-quark mass, lepton + jets
experiment: ATLAS
reference: arXiv:1403.4427
tags: {channel: lepton_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 172.31
    errors: {stat: 0.23, iJES: 0.72, stdJES: 0.70, flavJES: 0.36, bJES: 0.08, MC: 0.35, Rad: 0.45, CR: 0.32,
             PDF: 0.17, DetMod: 0.23, btag: 0.81, LepPt: 0.04, BGData: 0.10, Meth: 0.13, MHI: 0.03}
    theory: m_top
