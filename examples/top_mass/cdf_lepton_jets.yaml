title: Top-quark mass, lepton + jets
experiment: CDF
reference: arXiv:1403.4427
tags: {channel: lepton_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 172.85
    errors: {stat: 0.52, iJES: 0.49, stdJES: 0.53, flavJES: 0.09, bJES: 0.16, MC: 0.56, Rad: 0.06, CR: 0.21,
             PDF: 0.08, btag: 0.03, LepPt: 0.03, BGMC: 0.12, BGData: 0.16, Meth: 0.05, MHI: 0.07}
    theory: m_top
