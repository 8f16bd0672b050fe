// The shell's modules side by side, so that one build serves all their benches. A bench drives the
// ports of its own instance, clock included, which is why none is connected here.
/* verilator lint_off PINMISSING */
module units;

  axi_if reader_bus (), writer_bus (), target_bus (), fetcher_bus (), poster_bus (), mover_bus ();
  axi_if memory_bus ();

  axi_reader reader (.bus(reader_bus));
  axi_writer writer (.bus(writer_bus));
  omni_aligner aligner ();
  output_limiter limiter ();
  target_writer target (.bus(target_bus));
  kernel_bank #(.Kernels(1 << abi_pkg::KernelRain)) bank ();
  job_sequencer sequencer ();
  memory_port memory (
      .reads (memory_bus),
      .writes(memory_bus)
  );

  queue_pointers pointers ();
  queue_pair pair ();
  command_fetcher fetcher (.bus(fetcher_bus));
  completion_poster poster (.bus(poster_bus));

  nand_router router ();
  nand_channel channel ();
  nand_planner planner ();
  nand_mover mover (
      .reads (mover_bus),
      .writes(mover_bus)
  );
  nand_page_checker page_checker ();
  nand_timers timers ();

endmodule
