segsum_add_data(workloads)
