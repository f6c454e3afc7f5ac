// Writes objects.root, for the classes that uproot cannot write. Run it with: root -l -b -q objects.C
void objects() {
  TFile file("objects.root", "RECREATE");
  double rho[] = {1, 0.07, -0.2, 0.07, 1, 0.3, -0.2, 0.3, 1};
  TMatrixDSym(3, rho).Write("symmetric");
  TMatrixD(3, 3, rho).Write("square");
  // As RooFitResult::correlationHist makes it, with the second axis reversed.
  TH2D labelled("labelled", "", 3, 0, 3, 3, 0, 3);
  const char *names[] = {"a", "b", "c"};
  for (int i = 0; i < 3; i++) {
    labelled.GetXaxis()->SetBinLabel(i + 1, names[i]);
    labelled.GetYaxis()->SetBinLabel(3 - i, names[i]);
    for (int j = 0; j < 3; j++) labelled.SetBinContent(i + 1, 3 - j, rho[3 * i + j]);
  }
  labelled.Write();
  TGraph curve;
  TGraph2D map;
  TH2D titled("titled", ";b;#phi [rad];-2 #Delta ln #it{L}", 3, 0, 3, 2, 0, 1);
  for (int i = 0; i < 6; i++) {
    curve.AddPoint(i, (i - 2) * (i - 2));
    map.AddPoint(i / 2, i % 2, 10 * i);
    titled.SetBinContent(i / 2 + 1, i % 2 + 1, 10 * i);
  }
  curve.GetYaxis()->SetTitle("#Delta#chi^{2}");
  curve.Write("scans/curve");
  map.Write("map");
  titled.Write();
  TH2Poly("poly", "", 0, 1, 0, 1).Write();
}
