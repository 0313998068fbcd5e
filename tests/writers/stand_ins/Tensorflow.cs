using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

namespace Tensorflow
{
    // No part of the binding: what the process has done so far.
    public static class Process
    {
        // The config of its first session or context, which fixes the pools and the GPU's memory.
        internal static string FirstConfig;

        public static void Restart() { FirstConfig = null; }

        public static void Show(string text) { Console.WriteLine(Hex(Encoding.UTF8.GetBytes(text))); }

        internal static string Hex(byte[] bytes) { return BitConverter.ToString(bytes).Replace("-", ""); }

        internal static void Open(byte[] config) { FirstConfig = FirstConfig ?? Hex(config); }
    }

    public class ops
    {
        static readonly Graph defaultGraph = new Graph();

        public static Graph get_default_graph() { return defaultGraph; }
    }

    public class Tensor { public string name; }

    public class Operation { public Tensor[] outputs; }

    public class Graph
    {
        public Graph as_default()
        {
            Process.Open(new byte[0]);
            return this;
        }

        public bool Import(string file_path, string prefix = "")
        {
            Console.WriteLine(Process.Hex(File.ReadAllBytes(file_path)));
            return true;
        }

        public Operation OperationByName(string operName)
        {
            var outputs = Array.ConvertAll(new[] {0, 1}, i => new Tensor { name = operName + ":" + i });
            return new Operation { outputs = outputs };
        }
    }

    public class Status
    {
        public void Check(bool throwException = false) { }
    }

    public class ConfigProto
    {
        public static readonly MessageParser Parser = new MessageParser();
        internal byte[] Bytes;

        public class MessageParser
        {
            public ConfigProto ParseFrom(byte[] data) { return new ConfigProto { Bytes = data }; }
        }
    }

    public class SafeSessionHandle { }

    public class SafeSessionOptionsHandle : IDisposable
    {
        internal byte[] Config = new byte[0];

        public void Dispose() { }
    }

    public class c_api
    {
        public static SafeSessionOptionsHandle TF_NewSessionOptions() { return new SafeSessionOptionsHandle(); }

        public static void TF_SetConfig(SafeSessionOptionsHandle options, IntPtr proto, ulong proto_len, Status status)
        {
            options.Config = new byte[proto_len];
            Marshal.Copy(proto, options.Config, 0, (int)proto_len);
        }

        public static SafeSessionHandle TF_LoadSessionFromSavedModel(
            SafeSessionOptionsHandle session_options, IntPtr run_options, string export_dir,
            string[] tags, int tags_len, Graph graph, IntPtr meta_graph_def, Status status)
        {
            Process.Show(export_dir);
            for (int i = 0; i < tags_len; i++) Process.Show(tags[i]);
            Process.Open(session_options.Config);
            Console.WriteLine(Process.FirstConfig);
            return new SafeSessionHandle();
        }
    }

    public class Session : IDisposable
    {
        public Graph graph;

        public Session(SafeSessionHandle handle, Graph g = null) { graph = g; }

        // For the user's graph, it prints the config only if that is in effect in the process too.
        public Session(Graph g, ConfigProto config = null, Status s = null)
        {
            graph = g;
            if (g == ops.get_default_graph())
            {
                Process.Open(config.Bytes);
                return;
            }
            g.as_default();
            Console.WriteLine(Process.FirstConfig == Process.Hex(config.Bytes) ? Process.FirstConfig : "");
        }

        public void Dispose() { }
    }
}
