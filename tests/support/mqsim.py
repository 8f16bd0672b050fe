"""A small drive in MQSim's ssdconfig.xml, all of which a profile can hold."""

FIELDS = dict(
    each.split("=")
    for each in """PCIe_Lane_Bandwidth=0.985 PCIe_Lane_Count=4 IO_Queue_Depth=65535
    Queue_Fetch_Size=64 Data_Cache_Capacity=2097152 Overprovisioning_Ratio=0.3
    GC_Exec_Threshold=0.1 GC_Hard_Threshold=0.02 Static_Wearleveling_Enabled=true
    Static_Wearleveling_Threshold=50 Flash_Channel_Count=4 Flash_Channel_Width=2
    Channel_Transfer_Rate=400 Chip_No_Per_Channel=3 Flash_Technology=MLC
    CMD_Suspension_Support=PROGRAM_ERASE Page_Read_Latency_LSB=48000 Page_Read_Latency_CSB=60000
    Page_Read_Latency_MSB=66000 Page_Program_Latency_LSB=900000 Page_Program_Latency_CSB=900000
    Page_Program_Latency_MSB=900000 Block_Erase_Latency=3500000 Block_PE_Cycles_Limit=3000
    Suspend_Erase_Time=30000 Suspend_Program_Time=30000 Die_No_Per_Chip=2 Plane_No_Per_Die=1
    Block_No_Per_Plane=100 Page_No_Per_Block=32 Page_Capacity=4096""".split()  # noqa: SIM905
)


def xml(**changes):
    lines = (f"<{k}>{v}</{k}>\n" for k, v in {**FIELDS, **changes}.items() if v is not None)
    body = f"<Device_Parameter_Set>\n{''.join(lines)}</Device_Parameter_Set>"
    opening = '<?xml version="1.0" encoding="us-ascii"?>\n<!-- 75 µs -->'
    return f"{opening}<Execution_Parameter_Set>{body}</Execution_Parameter_Set>\n"
