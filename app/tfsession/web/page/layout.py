"""What the page calls the groups of fields."""

# By field name, in the order of the page. Any other group shows its name alone.
GROUPS = {
    "gpu_options": "GPU",
    "graph_options": "Graph optimization",
    "optimizer_options": "XLA and the classic optimizer",
    "rewrite_options": "Grappler",
    "rpc_options": "gRPC",
    "cluster_def": "Cluster",
    "experimental": "Experimental",
    "debug_options": "Debugger",
    "run_options": "Run options",
    "config_proto": "Session config",
    "pluggable_device_options": "Plug-in devices",
}
