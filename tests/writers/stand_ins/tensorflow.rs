#[derive(Debug)]
pub struct Status;
pub type Result<T> = std::result::Result<T, Status>;

impl std::error::Error for Status {}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Status")
    }
}

pub fn show(bytes: &[u8]) {
    println!("{}", bytes.iter().map(|byte| format!("{:02x}", byte)).collect::<String>());
}

pub struct SessionOptions(Vec<u8>);

impl SessionOptions {
    pub fn new() -> Self {
        SessionOptions(Vec::new())
    }

    pub fn set_config(&mut self, config: &[u8]) -> Result<()> {
        self.0 = config.to_vec();
        Ok(())
    }
}

pub struct ImportGraphDefOptions;

impl ImportGraphDefOptions {
    pub fn new() -> Self {
        ImportGraphDefOptions
    }
}

pub struct Graph;

impl Graph {
    pub fn new() -> Self {
        Graph
    }

    pub fn import_graph_def(&mut self, graph_def: &[u8], _: &ImportGraphDefOptions) -> Result<()> {
        show(graph_def);
        Ok(())
    }
}

#[derive(Default)]
pub struct SessionRunArgs<'l> {
    run_options: Vec<u8>,
    request_metadata: bool,
    run_metadata: Option<&'l [u8]>,
}

impl SessionRunArgs<'_> {
    pub fn set_run_options(&mut self, run_options: &[u8]) {
        self.run_options = run_options.to_vec();
    }

    pub fn set_request_metadata(&mut self, request: bool) {
        self.request_metadata = request;
    }

    pub fn get_metadata(&mut self) -> Option<&[u8]> {
        self.run_metadata
    }
}

pub struct Session;

impl Session {
    pub fn new(options: &SessionOptions, _: &Graph) -> Result<Self> {
        show(&options.0);
        Ok(Session)
    }

    pub fn run(&self, step: &mut SessionRunArgs<'_>) -> Result<()> {
        show(&step.run_options);
        step.run_metadata = step.request_metadata.then_some(b"trace");
        Ok(())
    }
}

pub struct SavedModelBundle {
    pub session: Session,
}

impl SavedModelBundle {
    pub fn load<P: AsRef<std::path::Path>, Tag: AsRef<str>, Tags: IntoIterator<Item = Tag>>(
        options: &SessionOptions,
        tags: Tags,
        graph: &mut Graph,
        export_dir: P,
    ) -> Result<SavedModelBundle> {
        show(export_dir.as_ref().to_str().ok_or(Status)?.as_bytes());
        tags.into_iter().for_each(|tag| show(tag.as_ref().as_bytes()));
        Ok(SavedModelBundle { session: Session::new(options, graph)? })
    }
}
