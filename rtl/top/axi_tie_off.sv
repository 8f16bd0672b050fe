// An AXI4 port that is never used.
module axi_tie_off (
    axi_if.reader reads,
    axi_if.writer writes
);

  assign {reads.arvalid, reads.araddr, reads.arlen, reads.rready} = '0;
  assign {writes.awvalid, writes.awaddr, writes.awlen, writes.bready} = '0;
  assign {writes.wvalid, writes.wdata, writes.wstrb, writes.wlast} = '0;

  logic unused;
  assign unused = ^{reads.arready, reads.rvalid, reads.rdata, reads.rresp, reads.rlast} ^
      ^{writes.awready, writes.wready, writes.bvalid, writes.bresp};

endmodule
