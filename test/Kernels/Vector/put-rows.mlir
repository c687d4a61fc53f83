// RUN: ascend-run %s --compare --verify-schedule --soc 910B1
// RUN: ascend-run %s --compare --verify-schedule --soc 950PR

func.func @main(%a: tensor<70x1xf32>, %a_dest: tensor<90x1xf32>, %a_rows: tensor<70xi32>,
    %b: tensor<7x33xi8>, %b_dest: tensor<20x33xi8>, %b_rows: tensor<7xi64>, %c: tensor<50x3xi32>,
    %c_dest: tensor<9x3xi32>, %c_rows: tensor<50xi32>, %d: tensor<2x50001xf32>,
    %d_dest: tensor<3x50001xf32>, %d_rows: tensor<2xi64>) -> (tensor<90x1xf32>, tensor<20x33xi8>,
    tensor<9x3xi32>, tensor<3x50001xf32>) {
  %0 = ascend.put_rows %a into %a_dest[%a_rows] : tensor<70x1xf32>, tensor<70xi32> into
      tensor<90x1xf32>
  %1 = ascend.put_rows %b into %b_dest[%b_rows] : tensor<7x33xi8>, tensor<7xi64> into
      tensor<20x33xi8>
  // There are more rows than places, so some meet.
  %2 = ascend.put_rows %c into %c_dest[%c_rows] add : tensor<50x3xi32>, tensor<50xi32> into
      tensor<9x3xi32>
  // A row is longer than UB.
  %3 = ascend.put_rows %d into %d_dest[%d_rows] add : tensor<2x50001xf32>, tensor<2xi64> into
      tensor<3x50001xf32>
  return %0, %1, %2, %3 : tensor<90x1xf32>, tensor<20x33xi8>, tensor<9x3xi32>, tensor<3x50001xf32>
}
