filled: {stage: impute, data: visits, columns: &labs [bili, albumin, alk.phos, ast, platelet, protime], iterations: 2}
scaled: {stage: normalize, data: filled, columns: *labs, method: range, log: [bili, alk.phos, ast]}
