mod model_file;
mod output_directory;
mod overwrite_policy;
