title: Top-quark mass, lepton + jets
experiment: CMS
reference: arXiv:1403.4427
tags: {channel: lepton_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 173.49
    errors: {stat: 0.27, iJES: 0.33, stdJES: 0.24, flavJES: 0.11, bJES: 0.61, MC: 0.15, Rad: 0.30, CR: 0.54,
             PDF: 0.07, DetMod: 0.24, btag: 0.12, LepPt: 0.02, BGMC: 0.13, Meth: 0.06, MHI: 0.07}
    theory: m_top
