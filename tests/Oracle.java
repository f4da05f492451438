import java.io.BufferedReader;
import java.io.FileReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Callable;
import weka.classifiers.Evaluation;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;

/** Asks Weka about many files in one JVM. Each line of the input is: job, file, J48's options. */
public class Oracle {
    public static void main(String[] arguments) throws Exception {
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            String[] words = line.split("\t", -1);
            try {
                System.out.print(answer(words[0], words[1], words[2]));
            } catch (Exception error) {
                System.out.print("refused: " + error.getMessage());
            }
            System.out.print('\u0001');
        }
    }

    static String answer(String job, String file, String options) throws Exception {
        Instances data = read(file);
        if (job.equals("read")) return values(data);
        if (job.equals("time-read")) return "" + best(3, () -> read(file));
        if (job.equals("time-three")) return "" + best(3, () -> fit(data, options));
        J48 tree = fit(data, options);
        if (job.equals("time")) {
            // Small tables repeat for longer, so that the JIT compiler has warmed up.
            int repeats = data.size() * data.numAttributes() < 200_000 ? 30 : 3;
            return best(repeats, () -> fit(data, options)) + " "
                + best(repeats, () -> tree.distributionsForInstances(data)) + " "
                + (int) tree.measureTreeSize();
        }
        if (job.equals("time-folds")) return best(2, () -> folds(data, options)) + " " + folds(data, options);
        StringBuilder text = new StringBuilder(tree + "\u0002");
        for (Instance row : data) {
            for (double share : tree.distributionForInstance(row)) text.append(share).append(' ');
        }
        return text + "\u0002" + folds(data, options);
    }

    static Instances read(String file) throws Exception {
        try (BufferedReader reader = new BufferedReader(new FileReader(file, StandardCharsets.UTF_8))) {
            Instances data = new Instances(reader);
            data.setClassIndex(data.numAttributes() - 1);
            return data;
        }
    }

    static J48 unfitted(String options) throws Exception {
        J48 tree = new J48();
        tree.setOptions(Utils.splitOptions(options));
        return tree;
    }

    static J48 fit(Instances data, String options) throws Exception {
        J48 tree = unfitted(options);
        tree.buildClassifier(data);
        return tree;
    }

    static double folds(Instances data, String options) throws Exception {
        Evaluation evaluation = new Evaluation(data);
        evaluation.crossValidateModel(unfitted(options), data, 10, new Random(1));
        return evaluation.correct();
    }

    /** The names, then each row: numbers, nominal codes, milliseconds, or text. */
    static String values(Instances data) {
        StringBuilder text = new StringBuilder();
        for (int at = 0; at < data.numAttributes(); at++) {
            text.append(data.attribute(at).name()).append('\u0002');
        }
        for (Instance row : data) {
            for (int at = 0; at < data.numAttributes(); at++) {
                boolean isText = data.attribute(at).isString() && !row.isMissing(at);
                text.append(isText ? row.stringValue(at) : "" + row.value(at)).append('\u0002');
            }
        }
        return text.toString();
    }

    static double best(int repeats, Callable<Object> job) throws Exception {
        long least = Long.MAX_VALUE;
        for (int round = 0; round < repeats; round++) {
            long start = System.nanoTime();
            job.call();
            least = Math.min(least, System.nanoTime() - start);
        }
        return least / 1e9;
    }
}
